# A thin front for CMake. Each target first installs what is missing.

BUILD ?= build
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 600

configure = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(2) $(CMAKE_FLAGS)
WARPWISE = $(BUILD)/bin/warpwise

.PHONY: configured build demo test test-python lint sanitize fuzz deb bench clean
.NOTPARALLEL:
.DEFAULT_GOAL := build

configured:
	@scripts/install-missing build
	@test -f $(BUILD)/build.ninja || $(call configure,$(BUILD),-DWARPWISE_TESTS=OFF)

build: configured
	cmake --build $(BUILD) -j $(JOBS) --target product

# The second run has a fault to show, so it is meant to exit with 1.
demo: configured
	cmake --build $(BUILD) -j $(JOBS) --target warpwise
	$(WARPWISE) run examples/vector_add.cu -- --blocks 3125 --threads 32
	$(WARPWISE) run examples/vector_add.cu -- --blocks 1 --threads 1; test $$? = 1

test:
	@scripts/install-missing build test
	$(call configure,$(BUILD),-DWARPWISE_TESTS=ON)
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error

# The stacks take 6 GB. PYTHON_STACKS=newest tests their latest releases instead.
PYTHON_STACKS ?= tested
STACKS = $(CURDIR)/.tools/stacks-$(PYTHON_STACKS)
test-python: build
	@scripts/install-missing test
	python3 -m venv $(STACKS)
	$(STACKS)/bin/pip install --quiet --no-compile -r tests/python/stacks/$(PYTHON_STACKS).txt
	PATH="$(abspath $(BUILD))/bin:$(STACKS)/bin:$$PATH" python3 -m pytest -n $(JOBS) tests/python/stacks

# clang-tidy cannot read GCC's precompiled headers, and is fastest with each library as one file.
lint:
	@scripts/install-missing build test lint
	$(call configure,$(BUILD)-lint,-DWARPWISE_TESTS=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON \
	  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
	scripts/lint $(BUILD)-lint

sanitize:
	$(MAKE) test BUILD=$(BUILD)-sanitize CMAKE_FLAGS="-DWARPWISE_SANITIZE=ON $(CMAKE_FLAGS)"

fuzz:
	@scripts/install-missing build test fuzz
	CC=clang-22 CXX=clang++-22 $(call configure,$(BUILD)-fuzz,-DWARPWISE_FUZZ=ON -DWARPWISE_FUZZ_SECONDS=$(FUZZ_SECONDS))
	cmake --build $(BUILD)-fuzz -j $(JOBS) --target fuzz

deb:
	@scripts/install-missing build deb
	$(MAKE) build
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD) -G DEB

bench: build
	@scripts/install-missing bench
	bench/engine/speed.py --warpwise $(WARPWISE)
	python3 bench/large/savings.py $(WARPWISE)
	bench/scale/growth.py $(WARPWISE)
	$(WARPWISE) run bench/libraries/product.cpp -lcublas -lopenblas

clean:
	rm -rf $(BUILD) $(BUILD)-lint $(BUILD)-sanitize $(BUILD)-fuzz
