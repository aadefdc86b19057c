"""spark-submit spark_job.py PURCHASES.parquet RECOMMENDATIONS"""

import sys

from pyspark.sql import SparkSession

import cobuy

spark = SparkSession.builder.getOrCreate()
purchases = spark.read.parquet(sys.argv[1])
cobuy.recommend(purchases, n=10).write.parquet(sys.argv[2])
