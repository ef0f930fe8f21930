from nmtserve.cli.main import main

main(prog_name="nmtserve")
