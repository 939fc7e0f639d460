"""`python -m dsre`, which `torchrun -m` and `accelerate launch -m` need."""

from dsre.cli import main

if __name__ == "__main__":
    main()
