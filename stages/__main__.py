from mepipe.stages.cli import main

main(prog_name="mepipe")
