"""What every other folder uses: errors, limits, settings, progress, threads and staging."""
