# A job service and a worker pool that you have started, each with whybeam installed.
runner: PortableRunner
job_endpoint: localhost:8099
environment_type: EXTERNAL
environment_config: localhost:50000
# The workers have Beam already.
sdk_location: container
