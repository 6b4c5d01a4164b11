// The figures at the top of the page of a training run.
