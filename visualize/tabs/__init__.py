"""The tabs of the Spark UI, and some of our own. Each module's `draw` makes a drawing of one scene."""
