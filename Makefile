IN_QGIS := scripts/in_qgis.sh
ON_SCREEN := $(IN_QGIS) env QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 1920x1200x24"
# A file's tests stay on one worker, because they share its fixtures.
PYTEST := $(IN_QGIS) python -m pytest -n auto --dist loadfile $(if $(SLOW),,-m "not slow")
APT_INSTALL := bash -ec 'source scripts/setup.sh; apt_install "$$@"' apt_install
# Only the series' data cannot be fetched.
FIGURE_SCRIPTS := $(filter-out $(if $(TERRAGLASS_DATA),,%series_figure.py),$(wildcard scripts/make_*figure*.py))

.PHONY: help demo qgis test test-core test-libraries lint package wheel bench bench-dock bench-wide \
	accuracy figures screenshots reference demo-data xvfb
# Timings must not share the cores.
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-15s %s\n", $$1, $$2}' Makefile
	@echo "Each sets up what it needs. QGIS=installed, conda (3.44) or debian picks the QGIS."

demo: ## Train on a Landsat scene and classify it through qgis_process
	@$(IN_QGIS) python scripts/demo.py

qgis: ## Open the desktop with the plugin and the demo scene
	$(IN_QGIS) python scripts/open_desktop.py $(ARGS)

test: ## Run the tests on every core; SLOW=1 adds the slowest, and ARGS goes to pytest
	$(PYTEST) $(ARGS)

test-core: ## Run the tests of core alone; QGIS=oldest or newest picks libraries without QGIS
	$(PYTEST) test/core $(ARGS)

test-libraries: ## Run the tests of core on the oldest and the newest libraries
	$(MAKE) test-core QGIS=oldest
	$(MAKE) test-core QGIS=newest

lint: ## Run ruff, mypy, bandit, the Qt 6 checks and the import check
	@scripts/lint.sh

package: ## Write the plugin's ZIP into dist/
	@python3 scripts/package.py

wheel: ## Write the wheel of terraglass.core into dist/
	python3 -m pip wheel --no-deps --wheel-dir dist .

bench: $(if $(ARGS),,bench-dock bench-wide) ## Time Terraglass beside its peers; ARGS=mlp runs one job
	@test/benchmarks/install_peers.sh
	$(IN_QGIS) python test/benchmarks/run.py $(ARGS)

bench-dock: demo-data xvfb ## Time the dock
	$(ON_SCREEN) python test/benchmarks/dock.py $(ARGS)

bench-wide: ## Time every algorithm at a usual size and at ten times it; ARGS=inputs/ runs a group
	$(IN_QGIS) python test/benchmarks/wide.py $(ARGS)

accuracy: demo-data ## Measure each method's accuracy on real data
	$(IN_QGIS) python test/benchmarks/accuracy.py $(ARGS)

figures: demo-data ## Redraw the manual's figures
	set -e; for script in $(FIGURE_SCRIPTS); do $(IN_QGIS) python $$script; done

screenshots: demo-data xvfb ## Retake the manual's screenshots
	$(ON_SCREEN) python scripts/make_screenshots.py $(ARGS)
	$(ON_SCREEN) python scripts/make_finish_screenshots.py $(ARGS)

reference: ## Regenerate the algorithm reference
	$(IN_QGIS) python scripts/make_reference.py $(ARGS)

demo-data:
	@$(IN_QGIS) python scripts/demo_data.py

xvfb:
	@$(APT_INSTALL) xvfb xauth xdotool
