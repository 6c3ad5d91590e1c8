FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/semface
ENV PATH=/opt/semface/bin:$PATH PIP_NO_CACHE_DIR=1
# PyPI's torch brings several gigabytes of CUDA libraries.
RUN pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
COPY . .
RUN pip install .

FROM python:3.11-slim
COPY --from=build /opt/semface /opt/semface
RUN useradd --create-home --uid 10001 semface && install -d -m 700 -o semface /data /models /backups
USER semface
WORKDIR /data
ENV PATH=/opt/semface/bin:$PATH SEMFACE_HOME=/data SEMFACE_MODELS=/models
EXPOSE 8000
ENTRYPOINT ["semface"]
CMD ["web", "--bind", "0.0.0.0:8000"]
