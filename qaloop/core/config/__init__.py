"""`qaloop.toml`, with one class a section."""

from qaloop.core.config.app import AppConfig
from qaloop.core.config.model import ModelConfig
from qaloop.core.config.sections import (
    FixConfig,
    NightConfig,
    ReportConfig,
    SandboxConfig,
    SurveyConfig,
    TicketsConfig,
)
from qaloop.core.config.walkers import WalkersConfig
from qaloop.core.record import Record

__all__ = [
    "AppConfig",
    "Config",
    "FixConfig",
    "ModelConfig",
    "NightConfig",
    "SandboxConfig",
    "SurveyConfig",
    "TicketsConfig",
    "WalkersConfig",
]


class Config(Record):
    app: AppConfig
    sandbox: SandboxConfig = SandboxConfig()
    model: ModelConfig = ModelConfig()
    fix: FixConfig = FixConfig()
    night: NightConfig = NightConfig()
    survey: SurveyConfig = SurveyConfig()
    report: ReportConfig = ReportConfig()
    tickets: TicketsConfig = TicketsConfig()
    walkers: WalkersConfig = WalkersConfig()
