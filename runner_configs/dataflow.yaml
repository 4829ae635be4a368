# Add --project, --region, --temp_location and --sdk_container_image.
runner: DataflowRunner
sdk_location: container
worker_machine_type: e2-highmem-4
disk_size_gb: 50
# Each core has a process already, and a part is seconds to minutes of work for one thread.
number_of_worker_harness_threads: 1
