warpwise_program_test(calls.cu)
warpwise_python_test(test_pipeline.py)
