"""Studies: a notebook run once for each setting and seed.

`definition` reads the study file, `sources` checksums what it names, and `trials` expands it. `state` compares those
trials with what the `store` holds, and the `runner` hands the rest to a back end (`local` or `cluster`) as `job`s.
A job starts `kernel` in a process of its own, where the notebook writes its results through the `logbook`.
Meanwhile `watch` notes the files that it opens, and `reads` says later whether they are still the same.
"""
