"""Nexmark on Weir, Flink and Spark, side by side over one broker. README.md gives the method."""
