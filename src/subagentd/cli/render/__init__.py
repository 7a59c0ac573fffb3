"""One module for each output. They show answers, and judge nothing."""
