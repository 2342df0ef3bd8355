FROM python:3.12-slim

COPY . /src
RUN bash /src/.ci/install-server /opt/gainly

# The same value as at compiling: the kernels then hold on whichever processor the container lands.
ENV NUMBA_CPU_NAME=generic \
    PATH=/opt/gainly/bin:$PATH \
    HOME=/home/gainly \
    STREAMLIT_SERVER_HEADLESS=true \
    STREAMLIT_SERVER_MAX_UPLOAD_SIZE=100
USER 1000
WORKDIR /home/gainly
EXPOSE 7860
CMD ["gainly", "--host", "0.0.0.0", "--port", "7860"]
