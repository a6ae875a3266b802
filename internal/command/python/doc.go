// Package python is the command's side of the Python package, which starts the
// command as a child process and talks to it over standard input and output.
//
// # Calls
//
// Both sides send frames: a letter, a length of 32 bits, and that many bytes. A
// child serves one call at a time, until its input ends. That end also cancels the
// call under way, so a caller that fails or is killed commits nothing.
//
//	Python                          the child
//	Q  the request, as JSON
//	D  data                         M  asks for more data
//	E  the end of the data          N  asks for the name of a column
//	N  that name                    T  starts a table, and describes it as JSON
//	                                A  some of its rows, as an Arrow stream
//	                                C  the cells of those rows that Arrow changes
//	                                R  rows, as a pickled list of dicts
//	                                F  finishes the call, with its report or error
//
// The first frame of data follows the request at once, and each further one answers
// an M. So the child can always take what is sent, and neither side can block the other.
//
// # Values
//
// Records travel as pickles in both directions. Python's own pickler is fast, is
// always there, and changes no value, while JSON encoders have no form for NaN,
// bytes or Decimal. Nothing in a pickle is ever run here: records.go and transcode.go
// turn it into JSON with marks, and pickle.go and dicts.go write the way back.
package python

// Command is the hidden subcommand that serves the Python package.
const Command = "serve-python"
