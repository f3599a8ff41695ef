"""Many clients at work for a long time, while the daemon is watched for growth."""
