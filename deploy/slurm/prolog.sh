#!/bin/sh
# Slurm's Prolog: keeps gpumem off the GPUs until this job's epilog.
# Slurm drains the node if this fails, so it does only when gpumem may still be on a GPU (status 1).
/opt/gpumem/bin/gpumem-admin pause --holder "slurm-$SLURM_JOB_ID"
[ $? -ne 1 ]
