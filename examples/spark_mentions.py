"""Finds the mentions in a table of notes with Spark: spark-submit examples/spark_mentions.py notes.csv mentions

Every executor needs clinicas installed. It loads the models once, and uses one core a task.
"""

import sys
from functools import partial

from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

import clinicas

spark = SparkSession.builder.appName("clinicas").getOrCreate()
notes = spark.read.csv(sys.argv[1], header=True, multiLine=True, escape='"')
# Spark reads a CSV file with multi-line cells as one partition.
notes = notes.repartition(spark.sparkContext.defaultParallelism)
mentions = notes.mapInArrow(
    partial(clinicas.annotate_arrow, table="mentions"), from_arrow_schema(clinicas.table_schema("mentions"))
)
mentions.write.parquet(sys.argv[2])
