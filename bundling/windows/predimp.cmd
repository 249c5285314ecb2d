@echo off
rem With no arguments, as on a double-click, this opens the dashboard. Otherwise it is the command.
rem No line is in brackets, which a bracket in the folder's name would close.
setlocal DisableDelayedExpansion
if not exist "%~dp0python\python.exe" goto zipped
rem Matplotlib keeps its list of fonts there, so that there is only one folder to clear away.
set "MPLCONFIGDIR=%LOCALAPPDATA%\predimp"
if not "%~1"=="" goto command

title predimp - close this window to stop it
"%~dp0python\python.exe" -I -m predimp_core.command.desktop "%LOCALAPPDATA%\predimp"
if %errorlevel% equ 0 exit /b 0
echo.
echo predimp has stopped. The reason is above, and "Read me" beside predimp says what to try.
goto wait

:command
"%~dp0python\python.exe" -I -m predimp_core %*
exit /b %errorlevel%

:zipped
echo Unzip predimp first: right-click the zip file and choose "Extract All".
echo When that has finished, double-click predimp in the new folder, and leave it in that folder.

:wait
echo.
pause
exit /b 1
