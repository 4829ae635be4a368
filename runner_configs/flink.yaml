# A Flink that starts on this machine, and needs Java. Without --flink_job_server_jar, Beam
# downloads its job server. For a cluster, give --flink_master and the workers' --environment_type.
runner: FlinkRunner
flink_version: "1.20"
environment_type: LOOPBACK
experiments: [use_loopback_process_worker]
sdk_location: container
parallelism: 2
sdk_worker_parallelism: 2
