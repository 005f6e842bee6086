"""All that a user did, as one value: the actions on it, its history and its file."""

from mlr_core.project.file import ENDING, is_project_file, load_project, project_bytes, save_project
from mlr_core.project.history import History
from mlr_core.project.opened import OpenProject
from mlr_core.project.parts import File
from mlr_core.project.value import Project

__all__ = [
    "ENDING",
    "File",
    "History",
    "OpenProject",
    "Project",
    "is_project_file",
    "load_project",
    "project_bytes",
    "save_project",
]
