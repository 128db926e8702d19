#!/bin/sh
# Slurm's Epilog: ends this job's pause. A failure is no reason to drain the node.
/opt/gpumem/bin/gpumem-admin resume --holder "slurm-$SLURM_JOB_ID" || true
