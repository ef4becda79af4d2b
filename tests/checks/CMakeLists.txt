warpwise_test(shadows SOURCES knowledge_test.cpp memory_test.cpp storage_test.cpp USES warpwise_checks)
warpwise_python_test(test_mutants.py)
warpwise_program_test(debug_build.cu OPTIONS -G)

warpwise_bundle(faulty bundle programs)
foreach(program ${programs})
  warpwise_program_test(${program} BUNDLE ${bundle} ONE_ALARM)
endforeach()
foreach(kind barrier_divergence out_of_bounds race uninitialized unwritten_output warp_mask)
  warpwise_program_test(faulty/${kind}.cu BUNDLE ${bundle} ONE_ALARM NAME checks/faulty/${kind}/debug OPTIONS -G)
endforeach()
# Only here can the order in which blocks run make a difference.
warpwise_program_test(faulty/race.cu BUNDLE ${bundle} REPEATABLE NAME checks/faulty/race/repeatable)

warpwise_bundle(correct bundle programs)
foreach(program ${programs})
  warpwise_program_test(${program} BUNDLE ${bundle})
endforeach()
