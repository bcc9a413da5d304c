# Ray's cluster launcher, for machines that you reach by SSH and that have Docker and the image from infra/Dockerfile.
# Fill in the addresses and the user, then:
#   ray get-auth-token --generate
#   ray up infra/ray-cluster.yaml
#   ray dashboard infra/ray-cluster.yaml    (forwards the head's loopback port 8265, for `ray job submit`)
cluster_name: avsr

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]

auth:
  ssh_user: ubuntu

docker:
  image: avsr:0.1.0
  container_name: avsr
  pull_before_run: false
  run_options:
    - --env=MLFLOW_TRACKING_URI=http://192.0.2.10:5000

# The token and the S3 keys are copied from your own home folder to every node.
file_mounts:
  ~/.ray/auth_token: ~/.ray/auth_token
  ~/.aws: ~/.aws

setup_commands: []
head_setup_commands: []
worker_setup_commands: []

# `ray stop` sees only the processes of its own container.
head_start_ray_commands:
  - ray stop
  - cd /app && ray start --head --port=6379 --metrics-export-port=8080 --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - cd /app && ray start --address=$RAY_HEAD_IP:6379 --metrics-export-port=8080
