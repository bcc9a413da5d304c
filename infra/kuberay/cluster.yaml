# Needs KubeRay 1.6 or later, the image from infra/Dockerfile, and a Secret named avsr that holds
# AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, MLFLOW_TRACKING_URI and, unless the store is Amazon's, AWS_ENDPOINT_URL:
#   kubectl create secret generic avsr --from-env-file=FILE
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: avsr
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token  # the operator makes the token, and keeps it in a Secret
  headGroupSpec:
    serviceType: ClusterIP  # reach it with kubectl port-forward, which binds to loopback
    rayStartParams:
      num-cpus: "0"  # the head is left to the driver
    template:
      spec:
        containers:
          - name: head
            image: avsr:0.1.0
            envFrom:
              - secretRef: {name: avsr}
            resources:
              requests: {cpu: "2", memory: 8Gi}
              limits: {cpu: "2", memory: 8Gi}
            securityContext:
              runAsNonRoot: true
              allowPrivilegeEscalation: false
  workerGroupSpecs:
    - groupName: workers
      replicas: 4
      minReplicas: 1
      maxReplicas: 64
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: avsr:0.1.0
              envFrom:
                - secretRef: {name: avsr}
              resources:
                requests: {cpu: "8", memory: 16Gi}
                limits: {cpu: "8", memory: 16Gi}
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
