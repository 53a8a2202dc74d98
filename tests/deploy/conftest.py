import os

# Ray's classes are only asked what they accept. Without this, some would start a cluster.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
