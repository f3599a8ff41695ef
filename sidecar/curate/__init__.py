"""Whether memories still hold, judged from the code and from git. It reads both, and writes neither."""
