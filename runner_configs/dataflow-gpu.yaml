# Add --project, --region, --temp_location and --sdk_container_image.
runner: DataflowRunner
sdk_location: container
disk_size_gb: 50
# Only the inference step gets it. Dataflow picks a machine for each kind of step.
inference_accelerator: type:nvidia-l4;count:1;install-nvidia-driver
resource_hints: [min_ram=16GB]
# One process a worker, and so one copy of the model on its GPU.
experiments: [no_use_multiple_sdk_containers]
number_of_worker_harness_threads: 2
