"""What Gainly guessed about a visitor's table, and what it asks, in sight until they are dismissed."""

from functools import partial

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.workbench.guesses.guess import Guess
from gainly.core.workbench.guesses.reviewing import advice_in_sight, dismiss, guesses_in_sight, reverse
from gainly.pages.controls.text import say
from gainly.pages.controls.widgets import action
from gainly.pages.frame.notes import show_advice
from gainly.pages.server.session import workspace


def _show_guess(number: int, guess: Guess) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        say(guess.message)
        action(
            f"reverse guess {number}", guess.reversal, partial(reverse, workspace(), guess), type="tertiary"
        )


def show_guesses() -> None:
    """Draw a line for each guess with the button that reverses it, then the urgent advice, and Dismiss."""
    current = workspace()
    guesses = guesses_in_sight(current)
    urgent = advice_in_sight(current)
    if not (guesses or urgent):
        return
    with st.container(key="guesses", border=True, horizontal=True):
        with st.container(key="guess-lines"):
            for number, guess in enumerate(guesses):
                _show_guess(number, guess)
            for number, advice in enumerate(urgent):
                show_advice(f"first choice {number}", advice)
        about = msg("Put these notes away. The settings stay as they are.")
        action("dismiss guesses", msg("Dismiss"), partial(dismiss, current), help=about)
