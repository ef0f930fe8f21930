FROM nvcr.io/nvidia/tritonserver:26.07-py3

# The gpu extra brings the kernels' compiler, and cuBLAS 12 for CTranslate2, as the image has 13. CPUs need neither.
ARG EXTRAS=gpu
COPY . /src
RUN cd /src \
    && python3 deploy/docker/requirements.py triton $EXTRAS > requirements.txt \
    && python3 -m venv --without-pip /opt/nmtserve \
    && python3 -m pip --python /opt/nmtserve/bin/python install --no-cache-dir --requirement requirements.txt \
    && python3 -m pip --python /opt/nmtserve/bin/python install --no-cache-dir --no-deps . \
    && ln -s /opt/nmtserve/bin/nmtserve /usr/local/bin/ \
    && rm -r /src \
    && useradd --uid 10001 --create-home nmtserve \
    && install --directory --owner nmtserve /models /keys

USER 10001
ENV NMTSERVE_MODEL_REPOSITORY=/models NMTSERVE_TRITON_HOST=0.0.0.0
EXPOSE 8000 8001 8002
# NVIDIA's entry point stays: it sets up CUDA for older drivers.
CMD ["nmtserve", "triton"]
