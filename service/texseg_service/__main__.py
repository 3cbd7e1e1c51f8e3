from texseg_service.cli import app

app(prog_name="texseg")
