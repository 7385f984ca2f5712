import pytest

from mlcore.show import figure_fonts, fonts


@pytest.fixture
def quarto_render(monkeypatch):
    monkeypatch.setenv("QUARTO_DOCUMENT_PATH", ".")


@pytest.fixture
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "findSystemFonts", list)
    monkeypatch.setattr(figure_fonts, "_list_system_families", list)
    figure_fonts._find_family.cache_clear()
    fonts._log_notice_once.cache_clear()
    yield
    figure_fonts._find_family.cache_clear()
