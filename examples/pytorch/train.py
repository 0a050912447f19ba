"""A training loop that saves its work when nodemend asks. Start it with torchrun."""

import os
import sys
from datetime import datetime, timezone
from pathlib import Path

import torch
import torch.distributed as dist

ANNOTATIONS = Path(os.environ.get("POD_ANNOTATIONS", "/etc/pod/annotations"))
CHECKPOINT = Path(os.environ.get("CHECKPOINT", "/checkpoints/latest.pt"))
STEPS = int(os.environ.get("STEPS", "1000000"))
# Not 0, or the job would count as complete and never start again.
EXIT_TO_RESTART = 75


def asked_to_save():
    """A request stays on the pod after its deadline, so only one whose time hasn't passed counts."""
    for line in ANNOTATIONS.read_text().splitlines():
        key, _, value = line.partition("=")
        if key == "nodemend.io/checkpoint-deadline":
            return datetime.strptime(value, '"%Y-%m-%dT%H:%M:%S%z"') > datetime.now(timezone.utc)
    return False


def main():
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 1).to(device))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    first = 0
    if CHECKPOINT.exists():
        saved = torch.load(CHECKPOINT, map_location=device)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        first = saved["step"] + 1
    print(f"starting at step {first}", flush=True)

    for step in range(first, STEPS):
        optimizer.zero_grad()
        model(torch.randn(32, 64, device=device)).square().mean().backward()
        optimizer.step()

        # Pods see the request at different moments, and all ranks must stop at one step.
        asked = torch.tensor(int(asked_to_save()), device=device)
        dist.all_reduce(asked, op=dist.ReduceOp.MAX)
        if asked.item():
            if dist.get_rank() == 0:
                partial = CHECKPOINT.with_suffix(".partial")
                torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}, partial)
                partial.replace(CHECKPOINT)
                print(f"saved step {step}", flush=True)
            dist.barrier()
            dist.destroy_process_group()
            sys.exit(EXIT_TO_RESTART)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
