"""`merge` on a cluster: which rows go where, so that the stages of one machine can run on each partition."""
