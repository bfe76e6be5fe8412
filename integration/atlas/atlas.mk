# The targets that use Atlas. The Makefile at the root includes this file.

WITH_ATLAS = python3 integration/atlas/server/with_atlas.py --jdk "$(JDKS)/jdk-8"

.PHONY: test-atlas test-named-atlas

test-atlas: $(if $(ATLAS_URL),,$(JDKS)/jdk-8/bin/java) ## Test on a real Atlas, which it starts unless ATLAS_URL is set
	$(WITH_ATLAS) $(MAKE) test-named-atlas

# One test at a time: Atlas answers concurrent type changes with errors.
test-named-atlas:
	cargo test --locked -p combwise-test-atlas -p combwise-catalog -- --test-threads=1
	$(MAKE) test-hook
