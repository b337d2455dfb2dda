name: denylens
description: Install denylens, say on a pull request's lines what OpenShift would refuse, and forecast what CI would.
inputs:
  archive:
    description: The URL of a release's archive. Without it, denylens is built from this action's source and cached.
  manifests:
    description: The files and folders to check, one on each line, without wildcards. Without any, denylens is only installed.
  namespace:
    description: The namespace of the objects that name none.
  release:
    description: The OpenShift release, such as 4.20.
  store:
    description: A store of that release's runs, as a folder or a bucket. With it and a release, the manifests are also forecast.
runs:
  using: composite
  steps:
    - if: inputs.archive != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/recipes/denylens-install" "$ARCHIVE" "$RUNNER_TEMP/denylens/bin"'
      env:
        ARCHIVE: ${{ inputs.archive }}
    - id: source
      if: inputs.archive == ''
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "hash=$(find Cargo.* build.rs src queries -type f -exec cksum {} + | sort | shasum | cut -c1-40)" >>"$GITHUB_OUTPUT"
    - id: built
      if: inputs.archive == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/denylens
        key: denylens-binary-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: inputs.archive == '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/denylens"
    # Saved at once, because a job that fails saves no cache at its end.
    - if: inputs.archive == '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/denylens
        key: ${{ steps.built.outputs.cache-primary-key }}
    - shell: bash
      run: printf '%s\n' "$RUNNER_TEMP/denylens/bin" "$GITHUB_ACTION_PATH/recipes" >>"$GITHUB_PATH"
    - if: inputs.manifests != ''
      shell: bash
      run: denylens-pull-request
      env:
        MANIFESTS: ${{ inputs.manifests }}
        NAMESPACE: ${{ inputs.namespace }}
        RELEASE: ${{ inputs.release }}
        DENYLENS_STORE: ${{ inputs.store }}
