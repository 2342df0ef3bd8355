"""The least that Streamlit can do when a slider moves."""

import streamlit as st

st.metric("Leaves", st.select_slider("Maximum depth", range(21), 7))
