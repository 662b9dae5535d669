"""Drawing result files."""
