# A sweep on the cluster of cluster.yaml. To resume one that was stopped, delete this job and apply it again.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: avsr-sweep
spec:
  clusterSelector:
    ray.io/cluster: avsr
  entrypoint: /app/jobs/sweep.py --corpus s3://avsr/grid/corpus.csv --grammar grid --out s3://avsr/out
