"""Conformance cases through Kafka topics, on one instance and on a cluster."""
