"""What an agent has read in its instruction files, and so need not be told.

It lies among the clients because a hook without the daemon must go by the files as they are now.
"""
