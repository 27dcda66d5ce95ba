"""`evalsuite ui`: a web page over the files of one folder, which is the working directory while it runs."""
