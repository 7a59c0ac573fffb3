import pytest

from tests.lsp.editor import Editor
from tests.support.scratch import CLAUDE


@pytest.fixture
def editor(scratch):
    (scratch / CLAUDE).mkdir(parents=True)
    with Editor(scratch) as running:
        yield running
