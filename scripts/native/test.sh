#!/usr/bin/env bash
# Builds and runs the C++ unit tests.
source "$(dirname "$0")/common.sh"

build unit-tests
"$bin/unit-tests"
