# Installs a release of retread on Windows, into RETREAD_INSTALL_DIR or else the user's own programs.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'

    # The release workflow fills this in.
    $release = if ($env:RETREAD_RELEASE) { $env:RETREAD_RELEASE } else { 'RELEASE_ADDRESS' }
    $folder = if ($env:RETREAD_INSTALL_DIR) { $env:RETREAD_INSTALL_DIR } else { "$env:LOCALAPPDATA\Programs\retread" }
    $archive = 'retread-windows-x86_64.tar.gz'

    $work = Join-Path ([IO.Path]::GetTempPath()) ([Guid]::NewGuid())
    New-Item -ItemType Directory -Force $work, $folder | Out-Null
    Push-Location $work
    try {
        foreach ($file in $archive, 'SHA256SUMS') {
            Invoke-WebRequest -UseBasicParsing "$release/$file" -OutFile $file
        }
        if ((Get-Content SHA256SUMS) -notcontains "$((Get-FileHash $archive).Hash)  $archive") {
            throw "$archive does not have its checksum. Nothing was installed."
        }

        tar xzf $archive
        # A program that is running can be renamed, but not replaced.
        $program = Join-Path $folder 'retread.exe'
        if (Test-Path $program) { Move-Item -Force $program "$program.old" }
        Move-Item (Join-Path 'retread' 'retread.exe') $program
    } finally {
        Pop-Location
        Remove-Item -Recurse -Force $work
    }

    $path = [Environment]::GetEnvironmentVariable('Path', 'User')
    if (($path -split ';') -notcontains $folder) {
        [Environment]::SetEnvironmentVariable('Path', "$path;$folder".TrimStart(';'), 'User')
    }
    Write-Output "Installed $program. Next, in a new terminal: retread doctor"
}
