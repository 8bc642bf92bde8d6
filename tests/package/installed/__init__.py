"""The places that exeat is installed in, and the job that it must do in each."""
