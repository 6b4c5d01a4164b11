"""One HTML page that needs nothing else, for scores, a benchmark or an audit."""
