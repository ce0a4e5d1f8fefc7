"""How `grader lab` sets JupyterLab up."""

from pathlib import Path

# A folder of Jupyter's configuration. It turns off nbgrader's menus, which the course has no use for in a notebook,
# and the offer of news, and it names the connection below.
SETTINGS = Path(__file__).with_name("settings")
