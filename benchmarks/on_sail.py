"""Runs a PySpark script on a Sail server in the same process: on_sail.py SCRIPT ARGUMENTS"""

import os
import runpy
import sys

from pysail.spark import SparkConnectServer

server = SparkConnectServer("127.0.0.1", 0)
server.start(background=True)
os.environ["SPARK_REMOTE"] = "sc://{}:{}".format(*server.listening_address)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
os._exit(0)  # The time to stop the server is not counted.
